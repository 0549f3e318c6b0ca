# Writes the PhpStormStubsMap.php that PHPantom's build script reads: which stub file declares
# which built-in. The stubs are machine-formatted, so a top-level declaration is known by its indent.
function add(section, name) {
    sub(/[^A-Za-z0-9_].*/, "", name)
    entries[section] = entries[section] "'" prefix name "' => '" FILENAME "',\n"
}

FNR == 1 { prefix = ""; indent = "" }

/^namespace[ {]/ {
    indent = /\{/ ? "    " : ""
    prefix = $2
    sub(/[;{].*/, "", prefix)
    if (prefix != "") prefix = prefix "\\"
    gsub(/\\/, "&&", prefix)
    next
}

substr($0, 1, length(indent)) == indent {
    line = substr($0, length(indent) + 1)
    sub(/^((final|abstract|readonly) )+/, "", line)
    if (sub(/^(class|interface|trait|enum) /, "", line)) add("CLASSES", line)
    else if (sub(/^function &?/, "", line)) add("FUNCTIONS", line)
    else if (sub(/^const /, "", line)) add("CONSTANTS", line)
}

END {
    print "<?php"
    split("CLASSES FUNCTIONS CONSTANTS", sections, " ")
    for (i = 1; i <= 3; i++) printf "const %s = array (\n%s);\n", sections[i], entries[sections[i]]
}
