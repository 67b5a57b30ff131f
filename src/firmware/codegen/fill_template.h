// Fills the files of firmware/templates.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "core/check.h"
#include "firmware/embedded_sources.h"
#include "text/text.h"

namespace plumb::firmware {

// Each of `fields` is an fmt::arg that names a {field} of the template.
template <class... Fields>
std::string fill_template(std::string_view file, const Fields&... fields) {
  const EmbeddedSource* const source = find_embedded_source(concat("firmware/templates/", file));
  PLUMB_DCHECK(source != nullptr);
  return fmt::vformat(source->text, fmt::make_format_args(fields...));
}

}  // namespace plumb::firmware
