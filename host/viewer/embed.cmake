# Joins the viewer's files into one C++ string, so that building xprof needs no JavaScript tools.
# The modules share one scope there. So their imports and exports go, their top-level names must be unique, and
# only main.js, which comes last, may use another module while it is loaded.
set(web "${CMAKE_CURRENT_LIST_DIR}/web")
file(GLOB modules "${web}/*.js")
list(REMOVE_ITEM modules "${web}/main.js")
foreach(module IN LISTS modules ITEMS "${web}/main.js")
  file(READ "${module}" text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(APPEND script "${text}")
endforeach()
file(READ "${web}/style.css" style)
file(READ "${web}/page.html" page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE "${OUTPUT}" "namespace xprof {\nconst char* kPageText = R\"page(${page})page\";\n}\n")
