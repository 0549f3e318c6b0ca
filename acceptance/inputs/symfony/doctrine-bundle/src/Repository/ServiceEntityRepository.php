<?php

namespace Doctrine\Bundle\DoctrineBundle\Repository;

use Doctrine\ORM\EntityRepository;
use Doctrine\Persistence\ManagerRegistry;

/**
 * @template T of object
 *
 * @template-extends EntityRepository<T>
 */
class ServiceEntityRepository extends EntityRepository
{
    /** @param class-string<T> $entityClass */
    public function __construct(ManagerRegistry $registry, string $entityClass)
    {
        $manager = $registry->getManager();
        parent::__construct($manager, $manager->getClassMetadata($entityClass));
    }
}
