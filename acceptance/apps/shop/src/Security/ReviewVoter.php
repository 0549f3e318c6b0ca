<?php

namespace App\Security;

use App\Entity\Customer;
use App\Entity\Product;
use App\Entity\Review;
use Symfony\Component\Security\Core\Authentication\Token\TokenInterface;
use Symfony\Component\Security\Core\Authorization\Voter\Vote;
use Symfony\Component\Security\Core\Authorization\Voter\Voter;

/** A customer reviews a product once. */
class ReviewVoter extends Voter
{
    public const string WRITE = 'REVIEW_WRITE';

    protected function supports(string $attribute, mixed $subject): bool
    {
        return self::WRITE === $attribute && $subject instanceof Product;
    }

    /** @param Product $subject */
    protected function voteOnAttribute(string $attribute, mixed $subject, TokenInterface $token, ?Vote $vote = null): bool
    {
        $customer = $token->getUser();
        $isOwn = fn (int $index, Review $review) => $review->getAuthor() === $customer;

        return $customer instanceof Customer && !$subject->getReviews()->exists($isOwn);
    }
}
