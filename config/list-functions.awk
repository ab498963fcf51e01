# Turns each prototype of the public headers into FORWARD(name, (parameters), (arguments)), for plugins/loader.

# A parameter without its name, if it has one.
function type_of(parameter) {
  sub(/^ +/, "", parameter)
  if (parameter ~ /^(const )?[A-Za-z_0-9]+ *(\[.*)?$/ || !match(parameter, /[A-Za-z_0-9]+(\[[0-9]*\])*$/)) return parameter
  brackets = substr(parameter, RSTART)
  sub(/^[A-Za-z_0-9]+/, "", brackets)
  return substr(parameter, 1, RSTART - 1) brackets
}

/^PETSC_EXTERN PetscErrorCode / { prototype = ""; inside = 1 }
inside { prototype = prototype $0 }
inside && /;/ {
  inside = 0
  sub(/^PETSC_EXTERN PetscErrorCode +/, "", prototype)
  split(prototype, parts, /[()]/)
  count = parts[2] == "void" ? 0 : split(parts[2], list, ",")
  parameters = count ? "" : "void"
  arguments = ""
  for (i = 1; i <= count; i++) {
    parameters = parameters (i > 1 ? ", " : "") "__typeof__(" type_of(list[i]) ") a" i
    arguments = arguments (i > 1 ? ", " : "") "a" i
  }
  print "FORWARD(" parts[1] ", (" parameters "), (" arguments "))"
}
