# These checks call tools that only the suite's own sample server has. One that starts to pass fails the run.
server:
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  - server-stateless:sep-2575-server-no-log-without-loglevel
  # This one calls the first tool with no arguments, and search needs a query. A Go test makes the call with one.
  - http-header-validation:sep-2243-server-accepts-whitespace-header-value
