package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	osuser "os/user"
	"strconv"
	"syscall"
)

const nobody = 65534

// user is who Postgres runs as. It refuses to run as root, so root borrows
// another account. The zero value is the caller's own.
type user struct{ credential *syscall.Credential }

// userFor chooses the user for the cluster in dataDir, which need not exist yet.
func userFor(dataDir string) (user, error) {
	if os.Geteuid() != 0 {
		return user{}, nil
	}
	info, err := os.Stat(dataDir)
	if errors.Is(err, fs.ErrNotExist) {
		return unprivileged(), nil
	} else if err != nil {
		return user{}, err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 {
		return user{&syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}, nil
	}
	// Root has copied the cluster here, and so owns its files.
	u := unprivileged()
	return u, u.own(dataDir)
}

// unprivileged returns the system's postgres account, or else nobody.
func unprivileged() user {
	credential := &syscall.Credential{Uid: nobody, Gid: nobody}
	if account, err := osuser.Lookup("postgres"); err == nil {
		uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
		if uidErr == nil && gidErr == nil {
			credential.Uid, credential.Gid = uint32(uid), uint32(gid)
		}
	}
	return user{credential}
}

func (u user) isOther() bool { return u.credential != nil }

// own gives u the tree at dir. The top goes last, as it is what marks the work done.
func (u user) own(dir string) error {
	if !u.isOther() {
		return nil
	}
	uid, gid := int(u.credential.Uid), int(u.credential.Gid)
	root, err := os.OpenRoot(dir) // so that no link leads out of the tree
	if err != nil {
		return err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		return root.Lchown(path, uid, gid)
	})
	if err == nil {
		err = os.Chown(dir, uid, gid)
	}
	if err != nil {
		return fmt.Errorf("hand the database's files to an unprivileged user: %w", err)
	}
	return nil
}

// command returns a child that runs as u, and sees neither our secrets nor our locale.
// It has a session of its own, so that Ctrl-C leaves the database up while a server drains.
func (u user) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC", "PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	if libraries, ok := os.LookupEnv("LD_LIBRARY_PATH"); ok {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+libraries)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: u.credential}
	return cmd
}
