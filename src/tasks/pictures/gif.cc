// GIF, through giflib. A file is a screen on which frames are drawn, and only the first is read.
#include <gif_lib.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "tasks/pictures/decoders.h"

namespace plumb::tasks {
namespace {

struct GifSource {
  std::string_view rest;
  bool ran_out = false;

  static int read(GifFileType* gif, GifByteType* to, int size) {
    GifSource& source = *static_cast<GifSource*>(gif->UserData);
    const auto count = static_cast<int>(source.rest.copy(reinterpret_cast<char*>(to), size));
    source.rest.remove_prefix(count);
    source.ran_out |= count < size;
    return count;
  }

  [[nodiscard]] LoadError failure(int code) const {
    const char* cause = GifErrorString(code);
    return ran_out ? truncated_picture() : damaged_picture(cause ? cause : "it has no frame");
  }
};

// Reads up to the first frame's pixels. `control` learns which colour is transparent.
bool find_first_frame(GifFileType& gif, GraphicsControlBlock& control) {
  GifRecordType record = UNDEFINED_RECORD_TYPE;
  while (DGifGetRecordType(&gif, &record) == GIF_OK && record == EXTENSION_RECORD_TYPE) {
    int kind = 0;
    GifByteType* block = nullptr;  // Its length, and then its bytes.
    if (DGifGetExtension(&gif, &kind, &block) != GIF_OK) return false;
    if (kind == GRAPHICS_EXT_FUNC_CODE && block != nullptr) {
      DGifExtensionToGCB(block[0], block + 1, &control);
    }
    while (block != nullptr) {
      if (DGifGetExtensionNext(&gif, &block) != GIF_OK) return false;
    }
    record = UNDEFINED_RECORD_TYPE;
  }
  return record == IMAGE_DESC_RECORD_TYPE && DGifGetImageDesc(&gif) == GIF_OK;
}

// The frame's rows in the order of the file. An interlaced frame has four passes, each of which
// halves the distance between the rows read so far.
std::vector<int> stored_row_order(const GifImageDesc& frame) {
  std::vector<int> rows;
  const auto add_pass = [&](int first, int step) {
    for (int y = first; y < frame.Height; y += step) rows.push_back(y);
  };
  add_pass(0, frame.Interlace ? 8 : 1);
  if (frame.Interlace) {
    for (const int step : {8, 4, 2}) add_pass(step / 2, step);
  }
  return rows;
}

Palette gif_palette(const ColorMapObject& map, int transparent) {
  Palette palette = {};
  for (int index = 0; index < std::min(map.ColorCount, 256); ++index) {
    const GifColorType& colour = map.Colors[index];
    palette[index] = {colour.Red, colour.Green, colour.Blue, 255};
  }
  if (transparent != NO_TRANSPARENT_COLOR) palette[transparent][3] = 0;
  return palette;
}

}  // namespace

Outcome<PictureContents> decode_gif(std::string_view file) {
  GifSource source = {file};
  int code = 0;
  const std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif(
      DGifOpen(&source, GifSource::read, &code),
      [](GifFileType* open) { DGifCloseFile(open, nullptr); });
  if (!gif) return source.failure(code);
  GraphicsControlBlock control = {.TransparentColor = NO_TRANSPARENT_COLOR};
  if (!find_first_frame(*gif, control)) return source.failure(gif->Error);

  const GifImageDesc& frame = gif->Image;
  const ColorMapObject* colours = frame.ColorMap != nullptr ? frame.ColorMap : gif->SColorMap;
  if (colours == nullptr) return damaged_picture("it has no palette");
  // As in Pillow, the screen grows to hold the frame, and is transparent or else colour 0 around
  // it.
  const int width = std::max(gif->SWidth, frame.Left + frame.Width);
  const int height = std::max(gif->SHeight, frame.Top + frame.Height);
  PLUMB_TRY(check_picture_size(frame.Width, frame.Height));
  PLUMB_TRY(check_picture_size(width, height));
  const int transparent = control.TransparentColor;
  Picture indices = {width, height, 1};
  indices.pixels.assign(indices.offset(0, height), std::max(transparent, 0));
  for (const int y : stored_row_order(frame)) {
    GifPixelType* row = &indices.pixels[indices.offset(frame.Left, frame.Top + y)];
    if (DGifGetLine(gif.get(), row, frame.Width) != GIF_OK) return source.failure(gif->Error);
  }
  return PictureContents{with_palette(indices, gif_palette(*colours, transparent),
                                      transparent == NO_TRANSPARENT_COLOR ? 3 : 4)};
}

}  // namespace plumb::tasks
