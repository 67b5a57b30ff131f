#include "tasks/pictures/picture_file.h"

#include <stb_image.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "ir/graph.h"
#include "text/strings.h"

namespace plumb::tasks {
namespace {

// Above any camera's, and keeps a few lying bytes from claiming gigabytes.
constexpr std::int64_t kMostPixels = std::int64_t{1} << 28;

// Feeds stb_image, and notes if it wants more than there is: it would carry on with zeros.
struct PictureStream {
  std::string_view rest;
  bool ran_out = false;
};

constexpr stbi_io_callbacks kPictureStreamCallbacks = {
    .read =
        [](void* user, char* to, int size) {
          auto& stream = *static_cast<PictureStream*>(user);
          const std::size_t count = stream.rest.copy(to, size);
          stream.rest.remove_prefix(count);
          stream.ran_out |= count == 0;
          return static_cast<int>(count);
        },
    .skip =
        [](void* user, int size) {
          std::string_view& rest = static_cast<PictureStream*>(user)->rest;
          rest.remove_prefix(std::min<std::size_t>(size, rest.size()));
        },
    .eof = [](void* user) { return static_cast<PictureStream*>(user)->rest.empty() ? 1 : 0; }};

}  // namespace

bool is_picture(ConstBuffer file) {
  const std::string_view text = as_text(file);
  return text.starts_with("\x89PNG") || text.starts_with("\xff\xd8") || text.starts_with("BM");
}

Outcome<Picture> decode_picture(ConstBuffer file) {
  if (!is_picture(file)) return refusal("it is not a PNG, JPEG or BMP picture");
  Picture picture;
  PictureStream header = {as_text(file)};
  stbi_info_from_callbacks(&kPictureStreamCallbacks, &header, &picture.width, &picture.height,
                           &picture.channels);
  // A BMP that is stored from the top has a negative height.
  if (std::abs(std::int64_t{picture.width} * picture.height) > kMostPixels) {
    return refusal("the picture has more than ", grouped(kMostPixels), " pixels");
  }

  PictureStream stream = {as_text(file)};
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_callbacks(&kPictureStreamCallbacks, &stream, &picture.width, &picture.height,
                               &picture.channels, 0),
      stbi_image_free);
  if (stream.ran_out) return refusal("the picture is truncated");
  if (!pixels) {
    const char* reason = stbi_failure_reason();
    return refusal("the picture cannot be decoded: ",
                   printable(reason == nullptr ? "it is damaged" : reason));
  }
  if (picture.width < 1 || picture.height < 1) return refusal("the picture has no pixels");
  picture.pixels.assign(pixels.get(), pixels.get() + picture.offset(0, picture.height));
  return picture;
}

}  // namespace plumb::tasks
