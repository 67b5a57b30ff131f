#include "tasks/pictures/picture_file.h"

#include <utility>

#include "tasks/pictures/decoders.h"
#include "tasks/pictures/orientation.h"
#include "text/strings.h"

namespace plumb::tasks {
namespace {

using namespace std::string_view_literals;

// This is above any camera's.
constexpr std::int64_t kMaxPixels = std::int64_t{1} << 28;

struct PictureFormat {
  const char* name;
  std::string_view signature;  // The file's first bytes, as `starts_like` takes them.
  Outcome<PictureContents> (*decode)(std::string_view file);  // Null if Plumb has no decoder.
};

constexpr PictureFormat kFormats[] = {
    {"PNG", "\x89PNG", decode_png},
    {"JPEG", "\xff\xd8", decode_jpeg},
    {"WebP", "RIFF????WEBP", decode_webp},
    {"GIF", "GIF8", decode_gif},
    {"BMP", "BM", decode_bmp},
    {"PBM", "P1", decode_netpbm},
    {"PGM", "P2", decode_netpbm},
    {"PPM", "P3", decode_netpbm},
    {"PBM", "P4", decode_netpbm},
    {"PGM", "P5", decode_netpbm},
    {"PPM", "P6", decode_netpbm},
    {"TIFF", "II*\0"sv, nullptr},
    {"TIFF", "MM\0*"sv, nullptr},
    {"HEIC", "????ftyphei", nullptr},
    {"AVIF", "????ftypavi", nullptr},
};

const PictureFormat* format_of(std::string_view file) {
  for (const PictureFormat& format : kFormats) {
    if (starts_like(file, format.signature)) return &format;
  }
  return nullptr;
}

}  // namespace

Outcome<> check_picture_size(std::int64_t width, std::int64_t height) {
  if (width < 1 || height < 1) return refusal("the picture has no pixels");
  if (width <= kMaxPixels / height) return {};
  return refusal("the picture is ", width, "x", height, ", which is more than ",
                 grouped(kMaxPixels), " pixels");
}

bool is_picture(ConstBuffer file) { return format_of(as_text(file)) != nullptr; }

Outcome<DecodedPicture> decode_picture(ConstBuffer file) {
  if (file.empty()) return refusal("it is empty");
  const PictureFormat* format = format_of(as_text(file));
  if (format == nullptr) return refusal("it is not a ", kPictureFormats, " picture");
  if (format->decode == nullptr) {
    return refusal("Plumb does not read ", format->name, " pictures; save it as PNG or JPEG");
  }
  PLUMB_TRY_VALUE(contents, format->decode(as_text(file)));
  // Exif comes first, as it does in Pillow.
  return DecodedPicture{
      std::move(contents.picture),
      exif_orientation(contents.exif).value_or(xmp_orientation(contents.xmp).value_or(1))};
}

}  // namespace plumb::tasks
