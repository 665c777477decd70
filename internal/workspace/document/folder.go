package document

import (
	"path"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

func (f folder) ref() ref.Ref { return ref.Ref{Kind: kindFolder, ID: f.ID} }

// folderAt ignores case, as people do.
func (e *editor) folderAt(at string) (folder, bool) {
	i := slices.IndexFunc(e.folders, func(f folder) bool { return samePath(f.Path, at) })
	if i < 0 {
		return folder{}, false
	}
	return e.folders[i], true
}

// existingFolder is folderAt for a path as it was sent.
func (e *editor) existingFolder(text string) (folder, error) {
	at, err := cleanPath(FieldFolder, text)
	if err != nil {
		return folder{}, err
	}
	if at == Root {
		return folder{}, fault.New(fault.ValueInvalid, "Name the folder in folderPath. The top of a drive cannot be changed.").
			Expecting("a path such as /Contracts/2026.").On(FieldFolder)
	}
	f, ok := e.folderAt(at)
	if !ok {
		return folder{}, fault.New(fault.NotFound, "There is no folder %q.", at).Then(`read %s with include ["drive"]`, ref.ToRecord(e.record)).On(FieldFolder)
	}
	return f, nil
}

// spell returns a clean path with each folder that exists written as it is stored, and the folders that are missing.
func (e *editor) spell(at string) (stored string, missing []string) {
	stored = Root
	for _, name := range namesIn(at) {
		stored = path.Join(stored, name)
		if f, ok := e.folderAt(stored); ok {
			stored = f.Path
		} else {
			missing = append(missing, stored)
		}
	}
	return stored, missing
}

// makeFolder makes whatever is missing of a path as it was sent, within the drive's limit.
func (e *editor) makeFolder(field, text string) (stored string, made []string, err error) {
	at, err := cleanPath(field, text)
	if err != nil {
		return "", nil, err
	}
	if _, missing := e.spell(at); len(missing) > 0 && len(e.folders)+len(missing) > MaxFolders {
		return "", nil, fault.New(fault.TooLarge, "A drive holds at most %d folders.", MaxFolders).Then("use a folder that exists").On(field)
	}
	return e.ensureFolder(at)
}

func (e *editor) ensureFolder(at string) (stored string, made []string, err error) {
	if stored, made = e.spell(at); len(made) == 0 {
		return stored, nil, nil
	}
	return stored, made, e.tx.Batch(func(batch *pgx.Batch) {
		for _, missing := range made {
			f := folder{ID: db.NewID(), RecordID: e.record, Path: missing}
			e.folders = append(e.folders, f)
			batch.Queue(`INSERT INTO folders VALUES ($1, $2, $3, $4)`, e.p.Workspace.ID, e.record, f.ID, f.Path)
			e.note(batch, f.ref(), added, "")
		}
	})
}

// relocate moves or renames a folder, with all that is in it and all that was deleted from it.
func (e *editor) relocate(f folder, parent, name, field string) (string, error) {
	if parent, _ = e.spell(parent); Within(parent, f.Path) {
		return "", fault.New(fault.ValueInvalid, "A folder cannot be moved into itself.").
			Expecting("a folder outside %s, or / for the top.", f.Path).Then(`organize with action "move" and another folder in to`).On(field)
	}
	to := path.Join(parent, name)
	if other, taken := e.folderAt(to); taken && other.ID != f.ID {
		return "", fault.New(fault.Duplicate, "There is already a folder %q.", to).Then("choose another name, or move the documents into it").On(field)
	}
	if to == f.Path {
		return to, nil
	}
	if _, _, err := e.makeFolder(field, parent); err != nil {
		return "", err
	}
	for i, other := range e.folders {
		if Within(other.Path, f.Path) {
			e.folders[i].Path = to + strings.TrimPrefix(other.Path, f.Path)
			if err := checkDepth(field, e.folders[i].Path); err != nil {
				return "", err
			}
		}
	}
	return to, e.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`UPDATE folders SET path = $4 || substr(path, length($3) + 1)
			WHERE workspace_id = $1 AND record_id = $2 AND starts_with(path || '/', $3 || '/')`, e.p.Workspace.ID, e.record, f.Path, to)
		batch.Queue(`UPDATE documents SET folder = $4 || substr(folder, length($3) + 1)
			WHERE workspace_id = $1 AND record_id = $2 AND starts_with(folder || '/', $3 || '/')`, e.p.Workspace.ID, e.record, f.Path, to)
		e.note(batch, f.ref(), moved, f.Path)
	})
}

// removeIfEmpty overlooks the trash: restoring a document makes its folder again.
func (e *editor) removeIfEmpty(f folder) (empty bool, err error) {
	if slices.ContainsFunc(e.folders, func(other folder) bool { return other.ID != f.ID && Within(other.Path, f.Path) }) {
		return false, nil
	}
	err = e.tx.Raw(`SELECT NOT EXISTS (SELECT FROM documents WHERE workspace_id = ? AND record_id = ? AND folder = ? AND trashed_at IS NULL)`,
		e.p.Workspace.ID, e.record, f.Path).Scan(&empty).Error
	if err != nil || !empty {
		return false, err
	}
	e.folders = slices.DeleteFunc(e.folders, func(other folder) bool { return other.ID == f.ID })
	return true, e.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM folders WHERE workspace_id = $1 AND record_id = $2 AND id = $3`, e.p.Workspace.ID, e.record, f.ID)
		e.note(batch, f.ref(), removed, f.Path)
	})
}
