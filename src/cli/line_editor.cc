#include "cli/line_editor.h"

#include <histedit.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <new>

namespace winnow {

struct LineEditor::State {
  std::string history_path;
  std::string prompt;
  std::unique_ptr<History, void (*)(History*)> history{::history_init(), ::history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor{::el_init("winnow", stdin, stdout, stderr),
                                                        ::el_end};
};

namespace {

constexpr int kHistoryEntries = 1000;

char* PromptOf(EditLine* editor) {
  void* state = nullptr;
  ::el_get(editor, EL_CLIENTDATA, &state);
  return static_cast<LineEditor::State*>(state)->prompt.data();
}

void MaskInterrupts(int how) {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGINT);
  ::pthread_sigmask(how, &signals, nullptr);
}

}  // namespace

LineEditor::LineEditor(std::string history_path) : state_(std::make_unique<State>()) {
  state_->history_path = std::move(history_path);
  History* const past = state_->history.get();
  EditLine* const editor = state_->editor.get();
  if (past == nullptr || editor == nullptr) throw std::bad_alloc();
  HistEvent event;
  ::history(past, &event, H_SETSIZE, kHistoryEntries);
  ::history(past, &event, H_SETUNIQUE, 1);
  if (!state_->history_path.empty()) ::history(past, &event, H_LOAD, state_->history_path.c_str());
  ::el_set(editor, EL_CLIENTDATA, state_.get());
  ::el_set(editor, EL_PROMPT, PromptOf);
  ::el_set(editor, EL_EDITOR, "emacs");
  ::el_set(editor, EL_SIGNAL, 1);
  ::el_set(editor, EL_HIST, ::history, past);
  ::el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  ::el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  ::el_set(editor, EL_BIND, "^I", "ed-insert", nullptr);  // Pasted statements have tabs.
  ::el_source(editor, nullptr);

  // It does nothing but make the read fail.
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) {};
  ::sigaction(SIGINT, &action, nullptr);
}

LineEditor::~LineEditor() = default;

LineEditor::Event LineEditor::Read(std::string prompt, std::string& line) {
  state_->prompt = std::move(prompt);
  int count = 0;
  MaskInterrupts(SIG_UNBLOCK);
  const char* const read = ::el_gets(state_->editor.get(), &count);
  const bool interrupted = count < 0 && errno == EINTR;
  MaskInterrupts(SIG_BLOCK);
  if (read == nullptr) return interrupted ? Event::kInterrupt : Event::kEnd;
  line = read;
  return Event::kLine;
}

void LineEditor::Remember(const std::string& entry) {
  HistEvent event;
  ::history(state_->history.get(), &event, H_ENTER, entry.c_str());
  // libedit leaves the file for its owner alone. A history that cannot be saved is no reason to
  // stop.
  if (!state_->history_path.empty()) {
    ::history(state_->history.get(), &event, H_SAVE, state_->history_path.c_str());
  }
}

}  // namespace winnow
