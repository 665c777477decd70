package pdfengine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

const passwordField enums.FPDF_FORMFLAG = 1 << 13

// form returns the handle through which fields are reached. Nothing is on a screen, so the
// callbacks that PDFium insists on do nothing.
func (d document) form() (references.FPDF_FORMHANDLE, error) {
	form, err := d.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{
		Document: d.ref,
		FormFillInfo: structs.FPDF_FORMFILLINFO{
			FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
			FFI_SetCursor:          func(enums.FXCT) {},
			FFI_SetTimer:           func(int, func(int)) int { return 0 },
			FFI_KillTimer:          func(int) {},
			FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
			FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
			FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return enums.FPDF_PAGE_ROTATION_NONE },
			FFI_ExecuteNamedAction: func(string) {},
		},
	})
	if err != nil {
		return "", err
	}
	return form.FormHandle, nil
}

// filledLines returns what people have put on a page, which is no part of its printed text:
// "label: value" for each field that has one, and the text of each typed note.
func (d document) filledLines(form references.FPDF_FORMHANDLE, page requests.Page) (lines []string, err error) {
	count, err := d.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil {
		return nil, err
	}
	for index := range count.Count {
		got, err := d.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: index})
		if err != nil {
			continue // viewers pass over a damaged annotation too
		}
		if line, err := d.filledLine(form, got.Annotation); err == nil && line != "" {
			lines = append(lines, line)
		}
		if _, err := d.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: got.Annotation}); err != nil {
			return nil, err
		}
	}
	return slices.Compact(lines), nil // a field may be drawn more than once
}

func (d document) filledLine(form references.FPDF_FORMHANDLE, annot references.FPDF_ANNOTATION) (string, error) {
	flags, err := d.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: annot})
	if err != nil || flags.Flags&enums.FPDF_ANNOT_FLAG_HIDDEN != 0 {
		return "", err
	}
	kind, err := d.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: annot})
	if err != nil {
		return "", err
	}
	switch kind.Subtype {
	case enums.FPDF_ANNOT_SUBTYPE_FREETEXT:
		contents, err := d.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: annot, Key: "Contents"})
		if err != nil {
			return "", err
		}
		return contents.Value, nil
	case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		value, err := d.fieldValue(form, annot)
		if err != nil || strings.TrimSpace(value) == "" {
			return "", err
		}
		label, err := d.fieldLabel(form, annot)
		return label + ": " + value, err
	default:
		return "", nil
	}
}

// fieldValue is empty for a box that is not ticked, a button, a signature and a password.
func (d document) fieldValue(form references.FPDF_FORMHANDLE, annot references.FPDF_ANNOTATION) (string, error) {
	kind, err := d.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: form, Annotation: annot})
	if err != nil {
		return "", err
	}
	switch kind.FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX, enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		state, err := d.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: annot, Key: "AS"})
		if err != nil || state.Value == "" || state.Value == "Off" {
			return "", err
		}
	case enums.FPDF_FORMFIELD_TYPE_TEXTFIELD:
		flags, err := d.FPDFAnnot_GetFormFieldFlags(&requests.FPDFAnnot_GetFormFieldFlags{FormHandle: form, Annotation: annot})
		if err != nil || flags.Flags&passwordField != 0 {
			return "", err
		}
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		if chosen, err := d.chosenOptions(form, annot); err != nil || len(chosen) > 0 {
			return strings.Join(chosen, ", "), err
		}
	default:
		return "", nil
	}
	value, err := d.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: form, Annotation: annot})
	if err != nil {
		return "", err
	}
	return value.FormFieldValue, nil
}

// chosenOptions returns labels, where the field's value would give only the first one's code.
func (d document) chosenOptions(form references.FPDF_FORMHANDLE, annot references.FPDF_ANNOTATION) (chosen []string, err error) {
	count, err := d.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: form, Annotation: annot})
	if err != nil {
		return nil, err
	}
	for index := range count.OptionCount {
		state, err := d.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: form, Annotation: annot, Index: index})
		if err != nil {
			return nil, err
		}
		if !state.IsOptionSelected {
			continue
		}
		label, err := d.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: form, Annotation: annot, Index: index})
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, label.OptionLabel)
	}
	return chosen, nil
}

// fieldLabel returns a field's tooltip, or else its name.
func (d document) fieldLabel(form references.FPDF_FORMHANDLE, annot references.FPDF_ANNOTATION) (string, error) {
	tooltip, err := d.FPDFAnnot_GetFormFieldAlternateName(&requests.FPDFAnnot_GetFormFieldAlternateName{FormHandle: form, Annotation: annot})
	if err != nil {
		return "", err
	}
	name, err := d.FPDFAnnot_GetFormFieldName(&requests.FPDFAnnot_GetFormFieldName{FormHandle: form, Annotation: annot})
	if err != nil {
		return "", err
	}
	return cmp.Or(tooltip.FormFieldAlternateName, name.FormFieldName), nil
}
