#pragma once

#include <string>
#include <vector>

namespace levee::bench {

struct Panel {
  std::string title;
  bool is_logarithmic = false;
  /// For each name, its values in equal steps of time.
  std::vector<std::vector<double>> lines{};
};

struct Plot {
  double seconds = 0;
  /// A span of time to shade, if it has a name.
  std::string event{};
  double event_from = 0;
  double event_to = 0;
  /// At most four.
  std::vector<std::string> names{};
  std::vector<Panel> panels{};
};

/// The panels, one above another. It has no background, and colours that suit light and dark.
std::string to_svg(const Plot& plot);

}  // namespace levee::bench
