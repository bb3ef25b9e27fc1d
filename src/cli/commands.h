// The subcommands, as main() parsed them. Each writes its results to standard output.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "cli/statement_splitter.h"
#include "load/experiment.h"
#include "server/settings.h"
#include "transfer/export.h"
#include "transfer/import.h"
#include "winnow/options.h"
#include "winnow/result.h"

namespace winnow {

struct ImportCommand {
  std::string data_dir;
  transfer::ImportRequest request;
  std::size_t threads = 0;
  std::optional<std::size_t> memory_bytes = {};
  bool is_dry_run = false;

  [[nodiscard]] Result<void> Run() const;
};

struct ExportCommand {
  std::string data_dir;
  transfer::ExportRequest request;

  [[nodiscard]] Result<void> Run() const;
};

struct SearchCommand {
  std::string data_dir;
  std::string table;
  transfer::VectorFile queries;
  SearchOptions options;
  std::size_t threads = 0;
  std::optional<std::string> truth;
  std::optional<std::string> out;

  [[nodiscard]] Result<void> Run() const;
};

struct SqlCommand {
  std::string data_dir;
  std::optional<std::string> statements;  // Unset: those of standard input.
  Dialect dialect = Dialect::kManticore;

  [[nodiscard]] Result<void> Run() const;
};

struct ServeCommand {
  ServerFlags flags;

  // Until SIGTERM or SIGINT.
  [[nodiscard]] Result<void> Run() const;
};

struct UsersCommand {
  enum class Action : std::uint8_t { kList, kAdd, kPassword, kRole, kRemove };

  std::string data_dir;
  Action action = Action::kList;
  std::string name;
  std::optional<Role> role;

  [[nodiscard]] Result<void> Run() const;
};

struct BackupCommand {
  std::string data_dir;
  std::string destination;

  [[nodiscard]] Result<void> Run() const;
};

struct RestoreCommand {
  std::string data_dir;
  std::string backup;
  std::size_t threads = 0;

  [[nodiscard]] Result<void> Run() const;
};

struct CheckCommand {
  std::string data_dir;
  std::size_t threads = 0;

  [[nodiscard]] Result<void> Run() const;
};

struct LoadCommand {
  load::LoadOptions options;
  std::vector<std::string> rows;  // Empty: all.
  std::optional<double> rate;     // For one run, in place of the ladder.
  bool settles = true;
  bool keeps = false;
  bool reuses = false;
  bool as_json = false;

  [[nodiscard]] Result<void> Run() const;
};

struct DemoCommand {
  std::string photos_dir = "/usr/share/datasets/fashion-mnist";
  std::optional<std::string> data_dir;  // Unset: a temporary one.
  std::size_t threads = 0;

  [[nodiscard]] Result<void> Run() const;
};

}  // namespace winnow
