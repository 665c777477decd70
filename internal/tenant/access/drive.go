package access

// InDrive returns p for work on files alone, where a drive scope does as well as the
// workspace's: drive:read to read a record's files, and drive:write to add one.
// The roles decide as before. Nothing but a file may be shown or changed with it.
func (p Principal) InDrive() Principal {
	p.FilesOnly = true
	return p
}

// onScopeFor is onScope for whichever scope lets p perform action on a record.
func (p Principal) onScopeFor(action Action) Verdict {
	if p.FilesOnly && (action == Read && p.onScope(DriveRead) == Allowed || action == Update && p.onScope(DriveWrite) == Allowed) {
		return Allowed
	}
	return p.onScope(action.Scope())
}
