# Joins the trace page's files into one string in generated/page_template.hpp.

set(page_dir ${PROJECT_SOURCE_DIR}/traces/page)
foreach(script tasks chart page)
  file(READ ${page_dir}/${script}.js ${script}_js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_dir}/${script}.js)
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_dir}/page.html)
file(READ ${page_dir}/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT generated/page_template.hpp @ONLY CONTENT
  "#pragma once\n#include <string_view>\ninline constexpr std::string_view page_template = R\"page(@page@)page\";\n")
