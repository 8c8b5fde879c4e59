#include <levee/node.hpp>

#include "config/config.hpp"

namespace levee {

Node Node::from_file(const std::filesystem::path& file) {
  const config::Config config = config::load(file);
  try {
    return Node(config.node);
  } catch (const OptionError& error) {
    throw config.locate(error);
  }
}

}  // namespace levee
