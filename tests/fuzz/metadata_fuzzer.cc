// Reads bytes as a model's TFLITE_METADATA entry, and as the archive of files that it names.
#include "formats/tflite/metadata.h"

#include <algorithm>

#include "fuzz/fuzzer.h"
#include "tasks/model/packed_files.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plumb;
  if (const auto metadata = formats::decode_metadata(std::as_bytes(std::span(data, size)))) {
    for (const formats::TensorMetadata& input : metadata->inputs) {
      if (!input.normalization) continue;
      const auto& [mean, deviation] = *input.normalization;
      fuzz::require(!mean.empty() && !deviation.empty() && std::ranges::count(deviation, 0) == 0,
                    "a normalization can be applied");
    }
  }
  constexpr std::size_t kLimit = 4096;
  const auto file = tasks::read_packed_file({data, size}, "labels.txt", kLimit);
  fuzz::require(!file || !*file || (*file)->size() <= kLimit, "a packed file keeps to its limit");
  return 0;
}
