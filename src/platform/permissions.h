// Gives a new file or folder the permissions of the one that it will replace.
#pragma once

#include <filesystem>

namespace plumb::platform {

// Copies the owner, the group, the access control lists and the mode. False if some of that was not
// allowed; `to` is then open to nobody new but its own owner.
bool copy_permissions(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace plumb::platform
