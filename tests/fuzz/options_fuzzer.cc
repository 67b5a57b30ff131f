// Parses text as each kind of value that an option takes.
#include <algorithm>
#include <string_view>

#include "cli/option_values.h"
#include "fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plumb;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto bytes = cli::parse_bytes(text);
  fuzz::require(!bytes || *bytes > 0, "a size is positive");
  const auto seconds = cli::parse_seconds(text);
  fuzz::require(!seconds || *seconds >= 0, "a time is a number, and not negative");
  const auto deviations = cli::parse_deviations(text);
  fuzz::require(!deviations || std::ranges::count(*deviations, 0) == 0, "no deviation is 0");
  const auto input = cli::parse_input_shape(text);
  fuzz::require(!input || std::ranges::min(input->shape) > 0, "every dimension is positive");
  return 0;
}
