<?php

namespace App\Repository;

use App\Entity\Product;
use App\Entity\Tag;
use Doctrine\Bundle\DoctrineBundle\Repository\ServiceEntityRepository;
use Doctrine\ORM\QueryBuilder;
use Doctrine\Persistence\ManagerRegistry;

/** @extends ServiceEntityRepository<Product> */
class ProductRepository extends ServiceEntityRepository
{
    public function __construct(ManagerRegistry $registry)
    {
        parent::__construct($registry, Product::class);
    }

    /** @return Product[] */
    public function findCheapest(int $limit): array
    {
        return $this->findBy(['available' => true], ['price' => 'ASC'], $limit);
    }

    /** @return Product[] */
    public function findTagged(Tag $tag): array
    {
        return $this->onSale()
            ->andWhere(':tag MEMBER OF p.tags')
            ->setParameter('tag', $tag)
            ->getQuery()
            ->getResult();
    }

    /** @return Product[] */
    public function search(string $words, ?int $maxPrice): array
    {
        $builder = $this->createQueryBuilder('p')
            ->addSelect('c')
            ->innerJoin('p.category', 'c')
            ->leftJoin('p.tags', 't')
            ->where('p.title LIKE :words OR c.name LIKE :words OR t.name LIKE :words')
            ->setParameter('words', '%'.$words.'%')
            ->orderBy('p.title', 'ASC');

        if (null !== $maxPrice) {
            $builder->andWhere($builder->expr()->lte('p.price', ':max'))->setParameter('max', $maxPrice);
        }

        return $builder->getQuery()->getResult();
    }

    private function onSale(): QueryBuilder
    {
        return $this->createQueryBuilder('p')->andWhere('p.available = true')->orderBy('p.sku');
    }
}
