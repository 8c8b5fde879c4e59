#include "cli/logging.hpp"

#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "guard/rate.hpp"
#include "text/json.hpp"
#include "text/printable.hpp"

namespace levee::cli {
namespace {

using config::LogFormat;

LogFormat log_format = LogFormat::text;

class LogSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  LogSink() {
    const bool is_text = log_format == LogFormat::text;
    out_.set_formatter(std::make_unique<spdlog::pattern_formatter>(
        is_text ? "%Y-%m-%d %H:%M:%S.%e %^%l%$ %v"
                : R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})",
        is_text ? spdlog::pattern_time_type::local : spdlog::pattern_time_type::utc));
  }

 private:
  void sink_it_(const spdlog::details::log_msg& line) override {
    if (rate_.take(1, detail::read_clock(nullptr)) == 0) return void(++dropped_);
    flush_();
    write(line.level, {line.payload.data(), line.payload.size()});
  }

  void flush_() override {
    if (dropped_ > 0)
      write(spdlog::level::warn,
            fmt::format("{} lines were left out of the log", std::exchange(dropped_, 0)));
  }

  void write(spdlog::level::level_enum level, std::string_view message) {
    const std::string safe =
        log_format == LogFormat::text ? text::printable(message) : text::dump_in_ascii(message);
    out_.log({"", level, safe});
  }

  spdlog::sinks::stderr_color_sink_st out_;
  guard::Rate rate_{10, 200};
  std::size_t dropped_ = 0;
};

}  // namespace

void start_logging(LogFormat format) {
  log_format = format;
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("levee", std::make_shared<LogSink>()));
}

void report_failure(std::string_view why) {
  if (log_format == LogFormat::json) return spdlog::critical("{}", why);
  std::fprintf(stderr, "levee: %s\n", text::printable(why, true).c_str());
}

}  // namespace levee::cli
