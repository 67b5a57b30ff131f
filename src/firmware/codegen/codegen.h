// Writes a Program as source: a C header, and C++ that holds its tables and its constants.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "plumb/model.h"
#include "program/program.h"

namespace plumb::firmware {

// What the header asks of an arena. It suits every element type, and Helium's vectors.
inline constexpr std::size_t kFirmwareAlignment = 16;

// A name that is safe as a C prefix, a file name and a CMake target, as like `wish` as it can be.
std::string firmware_name(std::string_view wish);

// In each of these, `name` comes from firmware_name, and the Program is for one thread.

// <name>.h
std::string firmware_header(const std::string& name, const Program& program,
                            std::span<const TensorInfo> inputs,
                            std::span<const TensorInfo> outputs);

// Defines the header's functions. It lies in a folder below the header.
std::string firmware_program(const std::string& name, const Program& program);

std::string firmware_constants(const std::string& name, const Program& program);

}  // namespace plumb::firmware
