# A script: writes OUTPUT, a C++ file that holds the text of FILES, which are relative to ROOT.

set(text "#include \"firmware/embedded_sources.h\"\n\nnamespace plumb::firmware {\n\n")
string(APPEND text "std::span<const EmbeddedSource> embedded_sources() {\n")
string(APPEND text "  static constexpr EmbeddedSource kSources[] = {\n")
foreach(path ${FILES})
  file(READ ${ROOT}/${path} content)
  string(REGEX REPLACE "^(src|include)/" "" name ${path})
  string(APPEND text "{\"${name}\", R\"embedded(${content})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${text}  };\n  return kSources;\n}\n\n}  // namespace plumb::firmware\n")
