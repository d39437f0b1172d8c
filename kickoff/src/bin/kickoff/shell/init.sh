# A program cannot change its shell's folder, so kickoff writes the folder to a file and this function goes there.
function kickoff {
  local word='' file='' folder='' code=0
  for word in "$@"; do
    case $word in
      -- | run) break ;;
      cd | remove | archive | gc | clean)
        file=$(command mktemp) || return
        break
        ;;
    esac
  done
  if [ -z "$file" ]; then
    command kickoff "$@"
    return
  fi
  KICKOFF_CD_FILE=$file command kickoff "$@" || code=$?
  IFS= read -r -d '' folder <"$file" || true
  command rm -f -- "$file"
  if [ -n "$folder" ]; then builtin cd -- "$folder" || return; fi
  return "$code"
}
