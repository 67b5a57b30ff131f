// WebP, through libwebp. Its decoder of animations reads a still picture as one frame.
#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>
#include <utility>

#include "core/bytes.h"
#include "tasks/pictures/decoders.h"

namespace plumb::tasks {
namespace {

std::string webp_chunk(const WebPDemuxer* container, const char* name) {
  WebPChunkIterator found;
  if (WebPDemuxGetChunk(container, name, 1, &found) == 0) return {};
  std::string bytes(reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size);
  WebPDemuxReleaseChunkIterator(&found);
  return bytes;
}

}  // namespace

Outcome<PictureContents> decode_webp(std::string_view file) {
  // "RIFF" is followed by the number of bytes that come after that number.
  const auto stated_bytes = load<std::uint32_t>(ConstBuffer(file).data(), 1);
  if (stated_bytes > file.size() - 8) return truncated_picture();

  const WebPData data = {reinterpret_cast<const std::uint8_t*>(file.data()), file.size()};
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK) {
    return damaged_picture("its header cannot be read");
  }
  PLUMB_TRY(check_picture_size(features.width, features.height));

  const std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  WebPAnimInfo canvas;
  std::uint8_t* rgba = nullptr;
  int timestamp = 0;
  if (!decoder || WebPAnimDecoderGetInfo(decoder.get(), &canvas) == 0 ||
      WebPAnimDecoderGetNext(decoder.get(), &rgba, &timestamp) == 0) {
    return damaged_picture("its pixels cannot be decoded");
  }
  Picture picture = {static_cast<int>(canvas.canvas_width), static_cast<int>(canvas.canvas_height),
                     4};
  picture.pixels.assign(rgba, rgba + picture.offset(0, picture.height));
  const WebPDemuxer* container = WebPAnimDecoderGetDemuxer(decoder.get());
  return PictureContents{with_channels(picture, features.has_alpha != 0 ? 4 : 3),
                         webp_chunk(container, "EXIF"), webp_chunk(container, "XMP ")};
}

}  // namespace plumb::tasks
