// PNG, through libpng. Gamma and colour profiles are ignored, as in Pillow and TensorFlow.
#include <png.h>

#include <csetjmp>
#include <span>
#include <utility>
#include <vector>

#include "tasks/pictures/decoders.h"
#include "tasks/pictures/picture_file.h"

namespace plumb::tasks {
namespace {

// Deflate cannot shrink data by more than this factor.
constexpr std::size_t kMaxDeflateRatio = 1032;
// A chunk of text may inflate to libpng's limit of 8 MB, so only the first few are read.
constexpr int kMaxTextChunks = 32;

// libpng reports an error by a call that must not return, and then jumps back into `decode`. No
// function in between may have an object with a destructor alive when it calls the library.
class PngDecoder {
 public:
  explicit PngDecoder(std::string_view file)
      : rest_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning)),
        info_(png_create_info_struct(png_)) {}
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Outcome<PictureContents> decode() {
    if (info_ == nullptr) return refusal("there is not enough memory");
    if (setjmp(png_jmpbuf(png_)) != 0) return status_.error();
    read_header();
    const png_uint_32 height = png_get_image_height(png_, info_);
    PLUMB_TRY(check_picture_size(png_get_image_width(png_, info_), height));
    if (png_get_rowbytes(png_, info_) * height / kMaxDeflateRatio > rest_.size()) {
      return truncated_picture();
    }
    read_rows();
    png_read_end(png_, info_);  // Metadata may follow the pixels.
    copy_metadata();
    return std::move(contents_);
  }

 private:
  static PngDecoder& owner(png_structp png) {
    return *static_cast<PngDecoder*>(png_get_error_ptr(png));
  }

  static void on_error(png_structp png, const char* message) {
    owner(png).status_ = damaged_picture(message);
    png_longjmp(png, 1);
  }

  // A warning is about a chunk that the pixels do not depend on.
  static void on_warning(png_structp, const char*) {}

  static void on_read(png_structp png, png_bytep to, std::size_t size) {
    PngDecoder& decoder = owner(png);
    if (size > decoder.rest_.size()) {
      decoder.status_ = truncated_picture();
      png_longjmp(png, 1);
    }
    decoder.rest_.remove_prefix(decoder.rest_.copy(reinterpret_cast<char*>(to), size));
  }

  void read_header() {
    constexpr png_byte kMetadataChunks[] = "eXIf\0iTXt";
    constexpr int kAllOptionalChunks = -1;
    png_set_read_fn(png_, nullptr, on_read);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Plumb has a limit of its own.
    png_set_chunk_cache_max(png_, kMaxTextChunks);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, kAllOptionalChunks);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_AS_DEFAULT, kMetadataChunks, 2);
    png_read_info(png_, info_);
  }

  void read_rows() {
    png_set_expand(png_);  // Palettes, transparent colours and samples of under 8 bits.
    png_set_strip_16(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    Picture& picture = contents_.picture;
    picture = Picture::blank(static_cast<int>(png_get_image_width(png_, info_)),
                             static_cast<int>(png_get_image_height(png_, info_)),
                             png_get_channels(png_, info_));
    for (int pass = 0; pass < passes; ++pass) {
      for (int y = 0; y < picture.height; ++y) {
        png_read_row(png_, &picture.pixels[picture.offset(0, y)], nullptr);
      }
    }
  }

  void copy_metadata() {
    png_bytep exif = nullptr;
    png_uint_32 exif_bytes = 0;
    if (png_get_eXIf_1(png_, info_, &exif_bytes, &exif) != 0) {
      contents_.exif.assign(reinterpret_cast<const char*>(exif), exif_bytes);
    }
    png_textp texts = nullptr;
    const int count = png_get_text(png_, info_, &texts, nullptr);
    for (const png_text& entry : std::span(texts, count)) {
      if (std::string_view(entry.key) == "XML:com.adobe.xmp") contents_.xmp = entry.text;
    }
  }

  std::string_view rest_;
  Outcome<> status_;
  PictureContents contents_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

Outcome<PictureContents> decode_png(std::string_view file) { return PngDecoder(file).decode(); }

Outcome<std::vector<std::byte>> encode_png(const Picture& picture) {
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = static_cast<png_uint_32>(picture.width),
                     .height = static_cast<png_uint_32>(picture.height),
                     .format = PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::byte> file(size);
  if (png_image_write_to_memory(&image, file.data(), &size, 0, picture.pixels.data(), 0, nullptr) ==
      0) {
    return refusal("cannot encode the picture as PNG: ", image.message);
  }
  file.resize(size);
  return file;
}

}  // namespace plumb::tasks
