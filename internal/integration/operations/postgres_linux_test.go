package operations

import (
	"database/sql"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/guardgen/guardgen/internal/testenv"
)

// A postgres is a server of the test's own, on a socket in a temporary folder.
type postgres struct {
	testing.TB
	bin, dir, dsn string
	owner         *syscall.Credential
	server        *exec.Cmd
}

func startPostgres(t testing.TB) *postgres {
	// Debian keeps the programs off the PATH.
	found := must(filepath.Glob("/usr/lib/postgresql/*/bin/initdb"))
	if len(found) == 0 {
		found = append(found, testenv.Program(t, "initdb", "install PostgreSQL, for example with apt-get install postgresql"))
	}
	p := &postgres{TB: t, bin: filepath.Dir(must(filepath.EvalSymlinks(found[len(found)-1]))), dir: must(os.MkdirTemp("", "guardgen-pg"))}
	p.dsn = "host=" + p.dir + " port=5432 user=guardgen dbname=postgres"
	t.Cleanup(func() {
		p.crash()
		check(os.RemoveAll(p.dir))
	})
	if os.Geteuid() == 0 { // it will not run as root
		nobody := must(user.Lookup("nobody"))
		uid, gid := must(strconv.Atoi(nobody.Uid)), must(strconv.Atoi(nobody.Gid))
		p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		check(os.Chown(p.dir, uid, gid))
	}
	if out, err := p.command("initdb", "--no-sync", "--no-locale", "--auth=trust", "--username=guardgen").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	p.start()
	return p
}

func (p *postgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, name), append(args, "-D", filepath.Join(p.dir, "data"))...)
	cmd.Dir, cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: p.owner}
	return cmd
}

func (p *postgres) start() {
	// Only a benchmark waits for the disk. A test crashes the server, not the machine.
	_, durable := p.TB.(*testing.B)
	p.server = p.command("postgres", "-k", p.dir, "-p", "5432", "-c", "listen_addresses=", "-c", "fsync="+strconv.FormatBool(durable))
	check(p.server.Start())
	db := must(sql.Open("pgx", p.dsn))
	defer db.Close()
	eventually(p, db.Ping)
}

// crash stops the server with no checkpoint, so that it has to recover.
func (p *postgres) crash() {
	if p.server != nil {
		check(p.server.Process.Signal(syscall.SIGQUIT))
		_ = p.server.Wait()
		p.server = nil
	}
}
