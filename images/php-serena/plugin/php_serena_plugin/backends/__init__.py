"""The programs that know a language: language servers, the analyser, and PHP itself."""
