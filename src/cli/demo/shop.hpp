#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <memory>
#include <string>

namespace levee::cli {

/// A generated shop database and its levee.toml, in a temporary folder that goes when it does.
class Shop {
 public:
  static constexpr int products = 10'000;
  static constexpr int users = 2'000;

  Shop();

  [[nodiscard]] std::filesystem::path database() const { return folder_.path / "shop.db"; }
  [[nodiscard]] std::filesystem::path configuration() const { return folder_.path / "levee.toml"; }

  /// Commits a sale of product 1, as the shop's app would. Throws if it cannot.
  void sell();
  /// While it is down, it holds a lock that keeps readers out. Throws if it cannot.
  void set_down(bool is_down);

 private:
  struct Folder {
    Folder();
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder();

    std::filesystem::path path;
  };

  void execute(const std::string& sql);

  Folder folder_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> writer_{nullptr, sqlite3_close};
};

}  // namespace levee::cli
