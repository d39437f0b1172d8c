included: [bindings-swift, examples/swift, tests/bench/swift]
excluded: [bindings-swift/Sources/T3Kickoff/generated, bindings-swift/Tests/T3KickoffTests/generated]
trailing_comma:
  mandatory_comma: true
cyclomatic_complexity:
  ignores_case_statements: true
opening_brace:
  ignore_multiline_type_headers: true
