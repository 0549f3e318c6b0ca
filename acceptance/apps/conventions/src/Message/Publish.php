<?php

namespace App\Message;

final class Publish
{
}
