<?php

namespace App\Repository;

use App\Entity\Product;
use App\Entity\Review;
use Doctrine\Bundle\DoctrineBundle\Repository\ServiceEntityRepository;
use Doctrine\Persistence\ManagerRegistry;

/** @extends ServiceEntityRepository<Review> */
class ReviewRepository extends ServiceEntityRepository
{
    public function __construct(ManagerRegistry $registry)
    {
        parent::__construct($registry, Review::class);
    }

    public function averageFor(Product $product): float
    {
        return (float) $this->getEntityManager()
            ->createQuery('SELECT AVG(r.rating) FROM App\Entity\Review r WHERE r.product = :product')
            ->setParameter('product', $product)
            ->getSingleScalarResult();
    }

    /** @return list<Review> */
    public function findFromCity(string $city): array
    {
        $query = $this->getEntityManager()->createQuery(<<<'DQL'
            SELECT r, a
            FROM App\Entity\Review r
            JOIN r.author a
            JOIN r.product p
            WHERE a.address.city = :city
            ORDER BY p.title, r.title
            DQL);

        return $query->setParameter('city', $city)->getResult();
    }
}
