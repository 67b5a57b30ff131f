#include "platform/read_file.h"

#include <memory>
#include <utility>

#include "runtime/compile.h"

namespace plumb::runtime {

Result<SharedBytes, LoadError> read_file(const std::filesystem::path& path) {
  PLUMB_TRY_VALUE(bytes, platform::read_file(path));
  const auto owner = std::make_shared<const platform::AlignedBytes>(std::move(bytes));
  return SharedBytes{owner, {owner->data(), owner->size()}};
}

}  // namespace plumb::runtime
