#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace winnow {

// Reads lines from the terminal, with editing and a history. Make it on the main thread, with
// SIGINT blocked: it takes that signal only while it reads.
class LineEditor {
 public:
  enum class Event : std::uint8_t { kLine, kInterrupt, kEnd };

  // With an empty `history_path`, the history lasts only as long as this object.
  explicit LineEditor(std::string history_path);
  ~LineEditor();

  // `line` includes its newline.
  Event Read(std::string prompt, std::string& line);
  void Remember(const std::string& entry);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace winnow
