#include "drills/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include <fmt/format.h>

namespace levee::bench {
namespace {

constexpr double left = 56;
constexpr double width = 680;
constexpr double first_top = 60;
constexpr double height = 110;
constexpr double pitch = height + 40;

/// Dashes keep apart the lines that coincide.
constexpr std::array<std::string_view, 4> strokes{
    R"(stroke="#e0533d")", R"(stroke="#c98f00" stroke-dasharray="7 4")", R"(stroke="#2f86e0")",
    R"(stroke="#17a57a" stroke-dasharray="3 3")"};

std::string label(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x=\"{:.0f}\" y=\"{:.0f}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor,
                     text);
}

std::string polyline(std::string_view points, std::string_view stroke) {
  return fmt::format("<polyline points=\"{}\" fill=\"none\" stroke-width=\"2\" {}/>\n", points,
                     stroke);
}

/// Round values that span the panel's, from the bottom up.
std::vector<double> ticks_of(const Panel& panel) {
  double most = 1;
  for (const auto& line : panel.lines) most = std::max(most, std::ranges::max(line));
  double step = std::pow(10, std::floor(std::log10(std::max(most / 4, 1.0))));
  for (const double factor : {2.0, 2.5, 2.0}) step *= most > 4 * step ? factor : 1;
  std::vector<double> ticks{panel.is_logarithmic ? 0.1 : 0};
  while (ticks.back() < most)
    ticks.push_back(panel.is_logarithmic ? ticks.back() * 10 : ticks.back() + step);
  return ticks;
}

std::string draw(const Panel& panel, double top) {
  const std::vector<double> ticks = ticks_of(panel);
  const auto y_of = [&](double value) {
    const double share = panel.is_logarithmic
                             ? std::log(value / ticks[0]) / std::log(ticks.back() / ticks[0])
                             : value / ticks.back();
    return top + height * (1 - std::max(share, 0.0));
  };
  std::string svg = label(left, top - 10, "start", panel.title);
  for (const double tick : ticks) {
    svg += fmt::format(R"(<path d="M{} {:.0f}h{}" stroke="#8884"/>)", left, y_of(tick), width);
    svg += label(left - 8, y_of(tick) + 4, "end", fmt::format("{:g}", tick));
  }
  for (std::size_t i = 0; const auto& line : panel.lines) {
    const double step = width / static_cast<double>(line.size());
    std::string points;
    for (double x = left + step / 2; const double value : line) {
      points += fmt::format("{:.0f},{:.0f} ", x, y_of(value));
      x += step;
    }
    svg += polyline(points, strokes.at(i++));
  }
  return svg;
}

}  // namespace

std::string to_svg(const Plot& plot) {
  const double bottom = first_top + pitch * static_cast<double>(plot.panels.size() - 1) + height;
  const auto x_of = [&](double second) { return left + width * second / plot.seconds; };
  std::string svg = fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} "
      "{1}\" font-family=\"sans-serif\" font-size=\"13\" fill=\"#7a828c\">\n",
      left + width + 24, bottom + 30);
  for (std::size_t i = 0; i < plot.names.size(); ++i) {
    const double x = left + width / 4 * static_cast<double>(i);
    svg += polyline(fmt::format("{},16 {},16", x, x + 27), strokes.at(i));
    svg += label(x + 34, 20, "start", plot.names[i]);
  }
  if (!plot.event.empty()) {
    const double from = x_of(plot.event_from);
    const double to = x_of(plot.event_to);
    svg += fmt::format(R"(<path d="M{:.0f} 36H{:.0f}V{}H{:.0f}z" fill="#8882"/>)", from, to, bottom,
                       from);
    svg += label(to - 6, first_top - 10, "end", plot.event);
  }
  for (double top = first_top; const Panel& panel : plot.panels) {
    svg += draw(panel, top);
    top += pitch;
  }
  for (int second = 0; second <= plot.seconds; ++second)
    svg += label(x_of(second), bottom + 20, "middle", fmt::format("{} s", second));
  return svg + "</svg>\n";
}

}  // namespace levee::bench
