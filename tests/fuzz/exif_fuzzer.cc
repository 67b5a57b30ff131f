// Looks for a picture's orientation.
#include "fuzz/fuzzer.h"
#include "tasks/pictures/exif.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const int orientation = plumb::tasks::exif_orientation({data, size});
  plumb::fuzz::require(orientation >= 1 && orientation <= 8, "an orientation is from 1 to 8");
  return 0;
}
