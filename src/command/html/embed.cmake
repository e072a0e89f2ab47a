# Writes a page's MODULES and STYLES to the C file OUT, as NAME_script and NAME_styles.
#
# An inline script cannot import, so the modules become one by losing their imports and exports.
# That needs their top-level names to differ, and a browser refuses the script if they do not.

function(append_array name text)
  string(HEX "${text}" hex)
  string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
  file(APPEND ${OUT} "const unsigned char ${name}[] = {\n${bytes}0};\n")
endfunction()

set(script "")
foreach(module ${MODULES})
  file(READ ${module} text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(APPEND script "${text}")
endforeach()
set(styles "")
foreach(sheet ${STYLES})
  file(READ ${sheet} text)
  string(APPEND styles "${text}")
endforeach()

file(WRITE ${OUT} "/* Made by embed.cmake. */\n")
append_array(${NAME}_script "${script}")
append_array(${NAME}_styles "${styles}")
