// What goes to a person's terminal beside a command's reply.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "cli/common.h"

namespace plumb::cli {

// Escapes every control character but the newline, so that text cannot command the terminal. Unlike
// `printable`, it lets paths and labels in any language through.
std::string without_controls(std::string_view text);

// Text from a model, with a space for each run of line breaks, so that it cannot pass for Plumb's.
std::string on_one_line(std::string_view text);

// On standard output, at once.
Outcome<> print(const std::string& text);

// Prints "plumb: " and the message on standard error.
void complain(std::string_view message);

// `share` is from 0 to 1. The bar has at most `width` letters.
std::string bar(double share, int width);

// A line on standard error that redraws itself. It shows nothing unless that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(std::size_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void advance();
  void erase();  // Until it next advances.

 private:
  bool visible_;
  std::size_t total_;
  std::size_t done_ = 0;
  std::size_t drawn_thousandths_ = 0;  // 0 if the line is blank.
};

}  // namespace plumb::cli
