// Decodes a picture, and reads the same bytes as Exif and XMP data.
#include "fuzz/fuzzer.h"
#include "tasks/pictures/orientation.h"
#include "tasks/pictures/picture_file.h"
#include "text/strings.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plumb;
  const std::string_view text = as_text({data, size});
  for (const auto found : {tasks::exif_orientation(text), tasks::xmp_orientation(text)}) {
    fuzz::require(!found || (*found >= 1 && *found <= 8), "an orientation is from 1 to 8");
  }
  const auto decoded = tasks::decode_picture({data, size});
  if (!decoded) return 0;
  const tasks::Picture& picture = decoded->picture;
  fuzz::require(picture.channels >= 1 && picture.channels <= 4, "a picture has 1 to 4 channels");
  fuzz::require(
      !picture.pixels.empty() && picture.pixels.size() == picture.offset(0, picture.height),
      "a picture has all of its pixels");
  return 0;
}
