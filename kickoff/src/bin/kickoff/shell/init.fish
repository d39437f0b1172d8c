# A program cannot change its shell's folder, so kickoff writes the folder to a file and this function goes there.
function kickoff
    set -l file
    for word in $argv
        if contains -- $word -- run
            break
        else if contains -- $word cd remove archive gc clean
            set file (command mktemp); or return
            break
        end
    end
    if test -z "$file"
        command kickoff $argv
        return
    end
    KICKOFF_CD_FILE=$file command kickoff $argv
    set -l code $status
    read -lz folder <$file
    command rm -f -- $file
    if test -n "$folder"
        cd $folder; or return
    end
    return $code
end
