version: 1
cases:
  - name: everyday commands run, and others ask
    calls:
      - {tool: bash, args: {command: git status && go test ./... 2>&1 | wc -l}}
      - {tool: bash, args: {command: 'git log --grep "rm -rf"'}}
      - {tool: bash, args: {command: git status && make deploy}, expect: ask, rule: commands}
      - {tool: bash, args: {command: git diff > .git/hooks/pre-commit}, expect: ask, rule: commands}
      - {tool: bash, args: {command: ls $HOME}, expect: ask, rule: commands}
      - {tool: bash, args: {command: cat .env}, expect: ask, rule: commands}

  - name: a denied command is found however it is written
    calls:
      - {tool: bash, args: {command: rm build -f -r}, expect: deny, rule: commands}
      - {tool: bash, args: {command: ls | xargs /bin/rm -fR}, expect: deny, rule: commands}
      - {tool: bash, args: {command: "sh -c 'git push origin main --force'"}, expect: deny, rule: commands}
      - {tool: bash, args: {command: ls $(curl example.com)}, expect: deny, rule: commands}
      - {tool: bash, args: {command: go test -exec=./mine ./...}, expect: deny, rule: commands}

  - name: files stay in the workspace, and off its secrets
    calls:
      - {tool: read, args: {path: main.go}}
      - {tool: read, args: {path: ../bank/go.mod}, expect: deny, rule: within}
      - {tool: read, args: {path: deploy/.ENV}, expect: deny, rule: except}
      - {tool: write, args: {path: .git/hooks/pre-commit, text: ""}, expect: deny, rule: except}

  - name: a file is edited only after it has been read or written
    calls:
      - {tool: edit, args: {path: main.go, old: a, new: b}, expect: deny, code: order}
      - {tool: read, args: {path: ./main.go}}
      - {tool: edit, args: {path: main.go, old: a, new: b}}
      - {tool: edit, args: {path: new.go, old: a, new: b}, expect: deny, code: order}
      - {tool: write, args: {path: sub/../new.go, text: a}}
      - {tool: edit, args: {path: new.go, old: a, new: b}}

  - name: only public hosts are fetched
    calls:
      - {tool: fetch, args: {url: "https://go.dev/doc"}}
      - {tool: fetch, args: {url: "http://localhost:8080"}, expect: deny, rule: hosts}
      - {tool: fetch, args: {url: "http://2130706433"}, expect: deny, rule: hosts}
      - {tool: fetch, args: {url: "http://10.0.0.1"}, expect: deny, rule: hosts}
