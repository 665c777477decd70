package document

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// Action is what Organize does.
type Action string

// The actions. Each needs the right to update the record.
const (
	Attach        Action = "attach"
	Detach        Action = "detach"
	CreateFolder  Action = "create_folder"
	Move          Action = "move"
	Rename        Action = "rename"
	InitStructure Action = "init_structure"
)

// Request is one change to a drive. A folder is named by its record in Target, and its path.
type Request struct {
	Action Action
	// Target is a reference to a record, a document or a file.
	Target string
	File   Source
	// FolderPath is the folder to change or, for a document, the one that it goes in.
	FolderPath string
	// To is the folder that another moves into.
	To             string
	Name           string
	IdempotencyKey string
}

// Organize makes one change to a drive, whole or not at all.
func (s *Service) Organize(ctx context.Context, p access.Principal, request Request) (Entry, error) {
	target, err := parseTarget(request.Target)
	if err != nil {
		return Entry{}, err
	}
	var entry Entry
	if request.Action == Attach {
		entry, err = s.attach(ctx, p, target, request)
	} else {
		err = s.edit(ctx, p, target, access.Update, func(e *editor) (err error) {
			if target.Kind == ref.Record {
				entry, err = e.organizeDrive(request)
			} else {
				entry, err = e.organizeItem(request)
			}
			return err
		})
	}
	return entry, s.explain(ctx, p, target, "organize", err)
}

func parseTarget(text string) (ref.Ref, error) {
	target, err := ref.Parse(text)
	if err == nil && target.Kind != ref.Record && !target.InDrive() {
		return target, fault.New(fault.WrongKind, "A %s has no drive.", target.Kind).Expecting("record:<id>, document:<id> or file:<id>.").Then("search")
	}
	return target, err
}

func errUsage(format string, args ...any) *fault.Error {
	return fault.New(fault.ValueInvalid, format, args...).Then("read guide:organize")
}

func (e *editor) organizeDrive(request Request) (Entry, error) {
	switch request.Action {
	case CreateFolder:
		return e.createFolder(request)
	case InitStructure:
		return e.initStructure()
	case Detach:
		if request.File.File != "" {
			return e.detachNamed(request.File.File)
		}
		return e.removeFolder(request.FolderPath)
	case Move, Rename:
		return e.moveFolder(request)
	default:
		return Entry{}, errUsage("There is no action %.60q.", request.Action)
	}
}

func (e *editor) organizeItem(request Request) (Entry, error) {
	if err := e.item.checkLive(); err != nil {
		return Entry{}, err
	}
	switch isFile := e.item.File != nil; {
	case request.Action == Rename:
		return e.renameItem(request.Name)
	case request.Action == Detach && isFile:
		return e.detach(e.item)
	case request.Action == Detach && request.File.File != "":
		return e.detachNamed(request.File.File)
	case request.Action == Detach:
		return Entry{}, errUsage("detach takes one file out of a document: give file:<id> as the target. To remove the whole document, use delete.")
	case request.Action == Move && !isFile:
		return e.moveDocument(request)
	}
	instead := ref.ToRecord(e.record)
	if request.Action == Move {
		instead = e.item.Document.Ref()
	}
	return Entry{}, fault.New(fault.WrongKind, "The target of %.60s is a %s, not a %s.", request.Action, instead.Kind, e.item.Ref().Kind).
		Then("organize %s", instead)
}

func (e *editor) folderEntry(at string, made []string) Entry {
	return Entry{Record: ref.ToRecord(e.record), FolderPath: at, Folders: made}
}

// createFolder makes any missing parents too, and is content with a folder that exists.
func (e *editor) createFolder(request Request) (Entry, error) {
	field := FieldFolder
	if request.Name != "" {
		field = FieldName
	}
	at, made, err := e.makeFolder(field, request.FolderPath+"/"+request.Name)
	switch {
	case err != nil:
		return Entry{}, err
	case at == Root, request.Name != "" && strings.Trim(request.Name, "/ ") == "":
		return Entry{}, errUsage("A new folder needs a name.").Expecting("a name or a path, such as Contracts/2026.").On(FieldName)
	}
	return e.folderEntry(at, made), e.audit("folder.create")
}

func (e *editor) initStructure() (Entry, error) {
	if len(e.object.Folders) == 0 {
		return Entry{}, fault.New(fault.ValueInvalid, "%s has no preset folders. An admin can set them in the schema editor.", e.object.Name).
			Then(`organize with action "create_folder"`)
	}
	var all []string
	for _, preset := range e.object.Folders {
		_, made, err := e.makeFolder(FieldFolder, preset)
		if err != nil {
			return Entry{}, err
		}
		all = append(all, made...)
	}
	return e.folderEntry(Root, all), e.audit("folder.init")
}

func (e *editor) removeFolder(at string) (Entry, error) {
	if at == "" {
		return Entry{}, errUsage("detach needs file:<id> as its target, or a record and the folderPath of an empty folder.")
	}
	f, err := e.existingFolder(at)
	if err != nil {
		return Entry{}, err
	}
	empty, err := e.removeIfEmpty(f)
	if err != nil {
		return Entry{}, err
	}
	if !empty {
		return Entry{}, fault.New(fault.Conflict, "The folder %q is not empty.", f.Path).Then("move or delete what is in it first")
	}
	entry := e.folderEntry(f.Path, nil)
	entry.Removed = true
	return entry, e.audit("folder.remove")
}

func (e *editor) moveFolder(request Request) (Entry, error) {
	f, err := e.existingFolder(request.FolderPath)
	if err != nil {
		return Entry{}, err
	}
	parent, name, field := Parent(f.Path), path.Base(f.Path), FieldTo
	switch {
	case request.Action == Rename:
		field = FieldName
		name, err = cleanFolderName(field, request.Name)
	case request.To == "":
		err = errUsage("To move a folder, give the folder that it goes into as to.").Expecting("a path, or / for the top.").On(field)
	default:
		parent, err = cleanPath(field, request.To)
	}
	if err != nil {
		return Entry{}, err
	}
	at, err := e.relocate(f, parent, name, field)
	if err != nil {
		return Entry{}, err
	}
	return e.folderEntry(at, nil), e.audit("folder." + string(request.Action))
}

func (e *editor) moveDocument(request Request) (Entry, error) {
	to := cmp.Or(request.To, request.FolderPath)
	if to == "" {
		return Entry{}, errUsage("To move a document, give its new folder as folderPath.").Expecting("a path, or / for the top.").On(FieldFolder)
	}
	if _, err := ref.Parse(to); err == nil {
		return Entry{}, errUsage("A document moves only between the folders of its own record. For another record, attach its files there and delete it here.")
	}
	to, made, err := e.makeFolder(FieldFolder, to)
	if err != nil {
		return Entry{}, err
	}
	if err := e.place(e.item.Document, to); err != nil {
		return Entry{}, err
	}
	entry := e.entry(e.item)
	entry.FolderPath, entry.Folders = to, made
	return entry, e.audit("document.move", entry.ID)
}

func (e *editor) place(d *Document, to string) error {
	before := d.Folder
	if d.Folder = to; to == before {
		return nil
	}
	return e.save(Item{Document: d}, moved, before)
}

func (e *editor) renameItem(name string) (Entry, error) {
	clean := cleanName
	if e.item.File != nil {
		clean = CleanFilename
	}
	name, err := clean(FieldName, name)
	if err != nil {
		return Entry{}, err
	}
	if err := e.rename(e.item, name); err != nil {
		return Entry{}, err
	}
	entry := e.entry(e.item)
	return entry, e.audit(string(entry.ID.Kind)+".rename", entry.ID)
}

func (e *editor) rename(item Item, name string) error {
	before := item.Name()
	switch {
	case name == before:
		return nil
	case item.File != nil:
		item.File.Name = name
	default:
		item.Document.Title = name
	}
	return e.save(item, renamed, before)
}

// detachNamed is for a file that is named beside its document or record.
func (e *editor) detachNamed(reference string) (Entry, error) {
	named, err := parseFile(reference)
	if err != nil {
		return Entry{}, err
	}
	item, err := e.own(named)
	if err != nil {
		return Entry{}, err
	}
	if e.item.Document != nil && e.item.Document.ID != item.Document.ID {
		return Entry{}, errMissing(ref.File)
	}
	if err := item.checkLive(); err != nil {
		return Entry{}, err
	}
	return e.detach(item)
}

// own locks an item of this drive. Any other is missing.
func (e *editor) own(target ref.Ref) (Item, error) {
	item, err := loadItem(e.tx, e.p.Workspace.ID, target, false)
	switch {
	case err != nil:
		return Item{}, err
	case item.Document.RecordID != e.record:
		return Item{}, errMissing(target.Kind)
	}
	return loadItem(e.tx, e.p.Workspace.ID, target, true)
}

func (e *editor) detach(item Item) (Entry, error) {
	if err := e.trash(item); err != nil {
		return Entry{}, err
	}
	return e.entry(item), e.audit("file.detach", item.Ref())
}
