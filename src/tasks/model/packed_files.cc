#include "tasks/model/packed_files.h"

#include <minizip/unzip.h>

#include <memory>
#include <string_view>
#include <utility>

#include "text/strings.h"

namespace plumb::tasks {
namespace {

// Lets minizip read from memory.
struct MemoryFile {
  std::string_view bytes;
  std::size_t position = 0;

  static MemoryFile& of(void* opaque) { return *static_cast<MemoryFile*>(opaque); }

  static uLong read(void* opaque, void*, void* to, uLong size) {
    MemoryFile& file = of(opaque);
    const std::size_t count = file.bytes.copy(static_cast<char*>(to), size, file.position);
    file.position += count;
    return count;
  }

  static long seek(void* opaque, void*, ZPOS64_T offset, int origin) {
    MemoryFile& file = of(opaque);
    const std::size_t base = origin == ZLIB_FILEFUNC_SEEK_SET   ? 0
                             : origin == ZLIB_FILEFUNC_SEEK_CUR ? file.position
                                                                : file.bytes.size();
    if (offset > file.bytes.size() - base) return -1;
    file.position = base + offset;
    return 0;
  }

  zlib_filefunc64_def functions() {
    return {.zopen64_file = [](void* opaque, const void*, int) { return opaque; },
            .zread_file = read,
            .ztell64_file = [](void* opaque, void*) -> ZPOS64_T { return of(opaque).position; },
            .zseek64_file = seek,
            .zclose_file = [](void*, void*) { return 0; },
            // Running off the end is the only way to fail, and it ends a search of the directory.
            .zerror_file = [](void*, void*) { return 1; },
            .opaque = this};
  }
};

// Unpacks the archive's current file.
Outcome<std::string> unpack_file(unzFile archive, std::size_t max_bytes) {
  constexpr uLong kEncryptedFlag = 1;
  constexpr uLong kStoredMethod = 0;
  const LoadError damaged = refusal("it is damaged");
  unz_file_info64 info;
  if (unzGetCurrentFileInfo64(archive, &info, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK) {
    return damaged;
  }
  if ((info.flag & kEncryptedFlag) != 0) return refusal("it is encrypted");
  if (info.compression_method != kStoredMethod && info.compression_method != Z_DEFLATED) {
    return refusal("it is compressed by method ", info.compression_method, ", not by deflate");
  }
  if (info.uncompressed_size > max_bytes) {
    return refusal("it unpacks to ", info.uncompressed_size, " bytes; the limit is ", max_bytes);
  }
  // No more than the stated size is ever unpacked. Closing the file compares its checksum.
  std::string contents(info.uncompressed_size, '\0');
  const auto size = static_cast<unsigned>(contents.size());
  if (unzOpenCurrentFile(archive) != UNZ_OK ||
      std::cmp_not_equal(unzReadCurrentFile(archive, contents.data(), size), size) ||
      unzCloseCurrentFile(archive) != UNZ_OK) {
    return damaged;
  }
  return contents;
}

}  // namespace

Outcome<std::optional<std::string>> read_packed_file(ConstBuffer model_file,
                                                     const std::string& name,
                                                     std::size_t max_bytes) {
  constexpr int kCaseSensitive = 1;
  MemoryFile file = {as_text(model_file)};
  zlib_filefunc64_def functions = file.functions();
  const std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen2_64("", &functions), unzClose);
  if (!archive) return {std::nullopt};
  int status = unzGoToFirstFile(archive.get());
  if (status == UNZ_OK) status = unzLocateFile(archive.get(), name.c_str(), kCaseSensitive);
  if (status == UNZ_END_OF_LIST_OF_FILE) return {std::nullopt};
  if (status != UNZ_OK) return refusal("the directory of the model's archive is damaged");
  PLUMB_TRY_VALUE(contents, unpack_file(archive.get(), max_bytes));
  return std::optional(std::move(contents));
}

}  // namespace plumb::tasks
