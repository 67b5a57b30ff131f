#include "formats/tflite/identify.h"

#include <algorithm>
#include <string_view>

#include "core/error.h"

namespace plumb::formats {
namespace {

using namespace std::string_view_literals;

struct ForeignMagic {
  std::size_t offset;
  std::string_view bytes;
  const char* description;
};

constexpr ForeignMagic kForeignMagics[] = {
    {0, "version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the model itself"},
    {0, "PK\x03\x04", "a zip archive, such as a .keras, .pt or .task file"},
    {0, "\x1f\x8b", "compressed with gzip; unpack it first"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model; convert it first"},
    {0, "GGUF", "a GGUF model"},
    {4, "ORTM", "an ONNX Runtime model; convert it first"},
    {4, "ET12", "an ExecuTorch program"},
    {8, "{\"", "a safetensors file"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\x89PNG", "a PNG picture"},
    {0, "\xff\xd8\xff", "a JPEG picture"},
    {0, "<!DOCTYPE", "a web page; the download may have failed"},
    {0, "<!doctype", "a web page; the download may have failed"},
    {0, "<html", "a web page; the download may have failed"},
};

bool has_at(std::string_view file, std::size_t offset, std::string_view bytes) {
  return file.substr(std::min(offset, file.size())).starts_with(bytes);
}

// ONNX has no magic. Its protocol buffer starts with field 1, a small version, and goes on with the
// producer, its version, the domain, the model's version, a description or the graph.
bool looks_like_onnx(std::string_view file) {
  constexpr std::string_view kSecondFields = "\x12\x1a\x22\x28\x32\x3a"sv;
  return file.size() > 2 && file[0] == '\x08' && file[1] > 0 && file[1] < 32 &&
         kSecondFields.find(file[2]) != std::string_view::npos;
}

}  // namespace

Result<Format> identify(std::span<const std::byte> file) {
  const std::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
  for (const Format format : {Format::tflite, Format::circle}) {
    if (has_at(text, 4, identifier_of(format))) return format;
  }
  if (text.empty()) return invalid("the file is empty");

  constexpr const char* kRefusal = "the file is not a .tflite or .circle model";
  for (const ForeignMagic& magic : kForeignMagics) {
    if (has_at(text, magic.offset, magic.bytes)) {
      return invalid(kRefusal, ": it is ", magic.description);
    }
  }
  if (looks_like_onnx(text)) return invalid(kRefusal, ": it is an ONNX model; convert it first");
  if (text.size() < 8) return invalid(kRefusal, ", or is truncated at ", text.size(), " bytes");
  return invalid(kRefusal);
}

}  // namespace plumb::formats
