package extract

// Reason says why a file has no text. Its values are stable, so they can be stored and shown.
type Reason string

// The reasons. Explain says what each means.
const (
	Unsupported     Reason = "unsupported"
	NoText          Reason = "no_text"
	Encrypted       Reason = "encrypted"
	Corrupt         Reason = "corrupt"
	TooLarge        Reason = "too_large"
	TooSlow         Reason = "too_slow"
	UnknownEncoding Reason = "unknown_encoding"
)

// Explain returns the cause and what to do about it, for a person or a model.
func (r Reason) Explain() string {
	switch r {
	case Unsupported:
		return "Text is read only from PDF, Word (.docx), HTML, Markdown and plain text files. Save it as one of those to make it searchable."
	case NoText:
		return "The file holds no text. If it is a scan, run text recognition (OCR) on it and upload the result."
	case Encrypted:
		return "The file needs a password. Upload a copy that opens without one."
	case Corrupt:
		return "The file is damaged, or is not what its name says. Save or download it again, and upload that copy."
	case TooLarge:
		return "The file unpacks to too much, or is nested too deeply, to be read. Split it, or save a simpler copy."
	case TooSlow:
		return "Reading the file took too long. Split it, or save a simpler copy."
	case UnknownEncoding:
		return "The file is not in UTF-8 and does not say which encoding it has. Save it as UTF-8."
	default:
		return ""
	}
}

// refusal carries a Reason up to Text.
type refusal Reason

func (r refusal) Error() string { return string(r) }
