"""The one session of a server."""

import unittest
from concurrent.futures import Future, ThreadPoolExecutor
from unittest import mock

from php_serena_plugin import session


class Start(unittest.TestCase):
    def test_a_server_that_starts_before_the_session_waits_for_it(self):
        with mock.patch.object(session, "_current", Future()), ThreadPoolExecutor() as threads:
            asked = threads.submit(session.current)
            self.assertRaises(TimeoutError, asked.result, 0.05)
            session.begin(mock.sentinel.session)
            self.assertIs(asked.result(), mock.sentinel.session)
