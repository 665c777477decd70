version: "2"

run:
  relative-path-mode: gomod

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - exptostd
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - gosec
    - intrange
    - makezero
    - mirror
    - modernize
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    depguard:
      rules:
        # Each layer lists the packages of ours that it may import. Tests may reach up for fixtures.
        base:
          list-mode: lax
          files: ["${base-path}/internal/base/**", "!$test", "!${base-path}/internal/base/db/dbtest/**"]
          allow:
            - github.com/postern-mcp/postern/internal/base/
          deny:
            - pkg: github.com/postern-mcp/postern/
              desc: imports go one way, as in docs/architecture.md
        migrations:
          list-mode: lax
          files: ["${base-path}/migrations/**", "${base-path}/internal/base/db/dbtest/**", "!$test"]
          allow:
            - github.com/postern-mcp/postern/internal/base/
            - github.com/postern-mcp/postern/migrations
          deny:
            - pkg: github.com/postern-mcp/postern/
              desc: imports go one way, as in docs/architecture.md
        tenant:
          list-mode: lax
          files: ["${base-path}/internal/tenant/**", "!$test"]
          allow:
            - github.com/postern-mcp/postern/internal/base/
            - github.com/postern-mcp/postern/internal/tenant/
          deny:
            - pkg: github.com/postern-mcp/postern/
              desc: imports go one way, as in docs/architecture.md
        search:
          list-mode: lax
          files: ["${base-path}/internal/workspace/search/**", "${base-path}/internal/workspace/ref/**", "!$test"]
          allow:
            - github.com/postern-mcp/postern/internal/base/
            - github.com/postern-mcp/postern/internal/tenant/
            - github.com/postern-mcp/postern/internal/workspace/ref
          deny:
            - pkg: github.com/postern-mcp/postern/
              desc: imports go one way, as in docs/architecture.md
        record:
          list-mode: lax
          files: ["${base-path}/internal/workspace/record/**", "!$test"]
          allow:
            - github.com/postern-mcp/postern/internal/base/
            - github.com/postern-mcp/postern/internal/tenant/
            - github.com/postern-mcp/postern/internal/workspace/ref
            - github.com/postern-mcp/postern/internal/workspace/search
          deny:
            - pkg: github.com/postern-mcp/postern/
              desc: imports go one way, as in docs/architecture.md
        workspace:
          list-mode: lax
          files: ["${base-path}/internal/workspace/**", "!$test"]
          allow:
            - github.com/postern-mcp/postern/internal/base/
            - github.com/postern-mcp/postern/internal/tenant/
            - github.com/postern-mcp/postern/internal/workspace/
          deny:
            - pkg: github.com/postern-mcp/postern/
              desc: imports go one way, as in docs/architecture.md
        features:
          list-mode: lax
          files: ["${base-path}/internal/**", "!$test", "!${base-path}/internal/base/**"]
          allow:
            - github.com/postern-mcp/postern/internal/
          deny:
            - pkg: github.com/postern-mcp/postern/
              desc: imports go one way, as in docs/architecture.md
        jobs:
          list-mode: lax
          files: ["${base-path}/jobs/**", "!$test"]
          allow:
            - github.com/postern-mcp/postern/internal/
            - github.com/postern-mcp/postern/oauth$
          deny:
            - pkg: github.com/postern-mcp/postern/
              desc: imports go one way, as in docs/architecture.md
        mcp:
          list-mode: lax
          files: ["${base-path}/mcp/**", "!$test", "!${base-path}/mcp/mcptest/**"]
          allow:
            - github.com/postern-mcp/postern/internal/
            - github.com/postern-mcp/postern/mcp
            - github.com/postern-mcp/postern/static
          deny:
            - pkg: github.com/postern-mcp/postern/
              desc: imports go one way, as in docs/architecture.md
        oauth:
          list-mode: lax
          files: ["${base-path}/oauth/**", "!$test", "!${base-path}/oauth/oauthtest/**"]
          allow:
            - github.com/postern-mcp/postern/internal/base/
            - github.com/postern-mcp/postern/internal/tenant/
          deny:
            - pkg: github.com/postern-mcp/postern/
              desc: imports go one way, as in docs/architecture.md
        views:
          list-mode: lax
          files: ["${base-path}/views/**", "${base-path}/static/**", "!$test", "!${base-path}/views/apps/apptest/**"]
          allow:
            - github.com/postern-mcp/postern/internal/
            - github.com/postern-mcp/postern/mcp/tool$
            - github.com/postern-mcp/postern/static
            - github.com/postern-mcp/postern/views
          deny:
            - pkg: github.com/postern-mcp/postern/
              desc: imports go one way, as in docs/architecture.md
        web:
          list-mode: lax
          files: ["${base-path}/web/**", "!$test", "!${base-path}/web/webtest/**"]
          allow:
            - github.com/postern-mcp/postern/internal/
            - github.com/postern-mcp/postern/mcp
            - github.com/postern-mcp/postern/oauth
            - github.com/postern-mcp/postern/static
            - github.com/postern-mcp/postern/views
            - github.com/postern-mcp/postern/web
          deny:
            - pkg: github.com/postern-mcp/postern/
              desc: imports go one way, as in docs/architecture.md
        internal:
          list-mode: lax
          files: ["${base-path}/internal/**"]
          deny:
            - pkg: github.com/labstack/echo
              desc: features know nothing of HTTP
            - pkg: github.com/a-h/templ
              desc: features know nothing of pages
            - pkg: github.com/ory/fosite
              desc: features know nothing of OAuth
            - pkg: github.com/modelcontextprotocol/go-sdk
              desc: features know nothing of MCP
        fixtures:
          list-mode: lax
          files: ["!$test", "!**/*test/*.go", "!${base-path}/cmd/bench/**"]
          deny:
            - pkg: testing
              desc: only tests and their helper packages may import it
            - pkg: github.com/postern-mcp/postern/server/servertest
              desc: only tests may import it
            - pkg: github.com/postern-mcp/postern/internal/base/db/dbtest
              desc: only tests may import it
            - pkg: github.com/postern-mcp/postern/internal/tenant/tenanttest
              desc: only tests may import it
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    gosec:
      config:
        G101:
          pattern: (?i)password|apikey|bearer # the default takes every name with "credential" in it for a secret
      excludes:
        - G104 # errcheck covers it
        - G115 # flags every narrowing conversion, checked or not
        - G204 # Postern starts programs that the operator names
        - G304 # and opens files that the operator names
    nolintlint:
      require-explanation: true
      require-specific: true

  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      - path: (_test|test/[^/]+)\.go$
        linters: [gosec, noctx]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/postern-mcp/postern]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
