// JPEG, through libjpeg-turbo with its default settings, which are also Pillow's. The library
// supplies the standard Huffman tables that a webcam leaves out of its frames.
#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <utility>

// clang-format off
#include <jpeglib.h>  // It needs <cstdio>, and jerror.h needs it.
#include <jerror.h>
// clang-format on

#include "tasks/pictures/decoders.h"
#include "tasks/pictures/orientation.h"

namespace plumb::tasks {
namespace {

// Each scan of a progressive JPEG is a pass over the whole picture, however few bytes it has.
// Encoders write about ten.
constexpr int kMaxJpegScans = 100;

// Adobe's files, which have a marker of their own, store 255 for no ink.
Picture rgb_from_cmyk(const Picture& cmyk, bool inverted) {
  Picture rgb = Picture::blank(cmyk.width, cmyk.height, 3);
  std::uint8_t* to = rgb.pixels.data();
  for (std::size_t at = 0; at < cmyk.pixels.size(); at += 4) {
    const auto light = [&](int ink) {
      return inverted ? cmyk.pixels[at + ink] : 255 - cmyk.pixels[at + ink];
    };
    for (int ink = 0; ink < 3; ++ink) *to++ = (light(ink) * light(3) + 127) / 255;
  }
  return rgb;
}

// libjpeg reports an error by a call that must not return, so `stop` jumps back into `decode`. No
// function in between may have an object with a destructor alive when it calls the library.
class JpegDecoder {
 public:
  JpegDecoder() {
    jpeg_.client_data = this;
    jpeg_.err = jpeg_std_error(&errors_);
    errors_.error_exit = on_error;
    errors_.emit_message = on_warning;
    progress_.progress_monitor = on_progress;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&jpeg_); }

  Outcome<PictureContents> decode(std::string_view file) {
    if (setjmp(way_back_) != 0) return status_.error();
    jpeg_create_decompress(&jpeg_);
    jpeg_.progress = &progress_;
    jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_set_marker_processor(&jpeg_, JPEG_APP0 + 1, on_metadata);
    jpeg_read_header(&jpeg_, TRUE);
    PLUMB_TRY(check_picture_size(jpeg_.image_width, jpeg_.image_height));
    if (jpeg_.out_color_space == JCS_UNKNOWN) return damaged_picture("its colours are unknown");
    read_rows();
    if (jpeg_.out_color_space == JCS_CMYK) {
      contents_.picture = rgb_from_cmyk(contents_.picture, jpeg_.saw_Adobe_marker != 0);
    }
    return std::move(contents_);
  }

 private:
  static JpegDecoder& owner(auto* jpeg) { return *static_cast<JpegDecoder*>(jpeg->client_data); }

  [[noreturn]] void stop() { std::longjmp(way_back_, 1); }

  static void on_error(j_common_ptr jpeg) {
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    const int code = jpeg->err->msg_code;
    owner(jpeg).status_ = code == JWRN_JPEG_EOF ? truncated_picture()
                          : code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED
                              ? refusal("the picture is a rare kind of JPEG: ", message)
                              : damaged_picture(message);
    owner(jpeg).stop();
  }

  // After most warnings libjpeg would make up the pixels that it cannot read. These lose none.
  static void on_warning(j_common_ptr jpeg, int level) {
    constexpr int kHarmless[] = {JWRN_ADOBE_XFORM, JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR,
                                 JWRN_NOT_SEQUENTIAL};
    const bool is_trace = level >= 0;
    if (!is_trace && std::ranges::count(kHarmless, jpeg->err->msg_code) == 0) on_error(jpeg);
  }

  static void on_progress(j_common_ptr jpeg) {
    JpegDecoder& decoder = owner(jpeg);
    if (decoder.jpeg_.input_scan_number <= kMaxJpegScans) return;
    decoder.status_ = refusal("the picture has more than ", kMaxJpegScans, " scans");
    decoder.stop();
  }

  // Reads an APP1 segment, which holds Exif or XMP data. Its length counts its own two bytes.
  static boolean on_metadata(j_decompress_ptr jpeg) {
    constexpr std::string_view kXmpSignature = "http://ns.adobe.com/xap/1.0/";
    const JOCTET* bytes = jpeg->src->next_input_byte;
    const std::size_t left = jpeg->src->bytes_in_buffer;
    const std::size_t length = left < 2 ? 2 : std::max(bytes[0] << 8 | bytes[1], 2);
    const std::string_view rest(reinterpret_cast<const char*>(bytes), left);
    jpeg->src->skip_input_data(jpeg, static_cast<long>(length));  // It stops if the file ends.
    const std::string_view segment = rest.substr(2, length - 2);
    PictureContents& contents = owner(jpeg).contents_;
    if (contents.exif.empty() && segment.starts_with(kExifSignature)) contents.exif = segment;
    if (contents.xmp.empty() && segment.starts_with(kXmpSignature)) contents.xmp = segment;
    return TRUE;
  }

  // The picture grows as rows arrive, so that a short file never touches the memory that it claims.
  void read_rows() {
    jpeg_start_decompress(&jpeg_);
    Picture& picture = contents_.picture;
    picture.width = static_cast<int>(jpeg_.output_width);
    picture.height = static_cast<int>(jpeg_.output_height);
    picture.channels = jpeg_.output_components;
    picture.pixels.reserve(picture.offset(0, picture.height));
    for (int y = 0; y < picture.height; ++y) {
      picture.pixels.resize(picture.offset(0, y + 1));
      JSAMPROW row = &picture.pixels[picture.offset(0, y)];
      jpeg_read_scanlines(&jpeg_, &row, 1);
    }
  }

  jpeg_decompress_struct jpeg_ = {};
  jpeg_error_mgr errors_ = {};
  jpeg_progress_mgr progress_ = {};
  std::jmp_buf way_back_ = {};
  Outcome<> status_;
  PictureContents contents_;
};

}  // namespace

Outcome<PictureContents> decode_jpeg(std::string_view file) { return JpegDecoder().decode(file); }

}  // namespace plumb::tasks
