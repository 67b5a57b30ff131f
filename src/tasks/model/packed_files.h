// Reads the files, such as labels, in the zip archive that may follow a model's flatbuffer.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "text/text.h"

namespace plumb::tasks {

// The file's contents, checked against its checksum. The result is empty if the model has no
// archive, or none with a file of that name: some tools drop the archive and keep the metadata
// that names it. A file of more than `max_bytes` is refused before it is unpacked.
Outcome<std::optional<std::string>> read_packed_file(ConstBuffer model_file,
                                                     const std::string& name,
                                                     std::size_t max_bytes);

}  // namespace plumb::tasks
