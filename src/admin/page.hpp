#pragma once

#include <span>
#include <string_view>

namespace levee::admin {

struct PageFile {
  std::string_view name;
  std::string_view text;
};

/// Those of web/, which the build embeds.
std::span<const PageFile> page_files();

}  // namespace levee::admin
