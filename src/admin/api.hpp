#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <vector>

#include "admin/actions.hpp"
#include "admin/overview.hpp"
#include "admin/scenario.hpp"

namespace levee::admin {

/// Answers the requests that have passed the gate. Any thread may use it, and may block.
class Api {
 public:
  Api(engine::Engine& engine, std::vector<Scenario> scenarios)
      : engine_(engine), scenarios_(std::move(scenarios)), overview_(engine) {}

  Response answer(const Request& request);

 private:
  /// These two give nothing for a path that is not theirs.
  std::optional<Response> look(const Request& request);
  std::optional<Response> act(const Request& request);
  Json status();
  Response begin(Job job);
  Json progress_of(std::uint64_t id);
  void start_scenario(const std::string& name) const;

  engine::Engine& engine_;
  std::vector<Scenario> scenarios_;
  Overview overview_;

  std::mutex mutex_;
  /// The latest, of which the last has the id `jobs_begun_`.
  std::deque<Job> jobs_;
  std::uint64_t jobs_begun_ = 0;
};

}  // namespace levee::admin
